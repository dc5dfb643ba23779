//! Describes a CSV file, column by column.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use toolcrib_sdk::{Error, Output, Result, json, workspace};

toolcrib_sdk::pack!(Csv);

const VALUES_SHOWN: usize = 3;

struct Csv;

/// How often each value occurs.
#[derive(Clone, Default)]
struct Column(BTreeMap<String, u64>);

impl Tools for Csv {
    fn describe(args: DescribeArgs) -> Result<Output> {
        let file = workspace::read(&args.path)?;
        let delimiter = match args.delimiter {
            DescribeDelimiter::Comma => b',',
            DescribeDelimiter::Semicolon => b';',
            DescribeDelimiter::Tab => b'\t',
        };
        let wrong = |error: csv::Error| Error::invalid(format!("`{}`: {error}. Check `delimiter`.", file.path));
        let mut reader = csv::ReaderBuilder::new().delimiter(delimiter).trim(csv::Trim::All).from_reader(&*file.bytes);
        let names = reader.headers().map_err(wrong)?.clone();
        let (mut columns, mut rows) = (vec![Column::default(); names.len()], 0);
        for row in reader.records() {
            rows += 1;
            for (column, value) in columns.iter_mut().zip(&row.map_err(wrong)?) {
                *column.0.entry(value.to_owned()).or_default() += 1;
            }
        }
        let lines = names.iter().zip(columns).map(|(name, column)| format!("\n{name}: {}", column.summary()));
        let data = json!({ "rows": rows, "columns": names.iter().collect::<Vec<_>>() });
        Ok(Output::from(format!("{rows} rows{}", lines.collect::<String>())).with_data(&data))
    }
}

impl Column {
    fn summary(mut self) -> String {
        let blank = self.0.remove("").map(|count| format!("; {count} blank")).unwrap_or_default();
        if self.0.is_empty() {
            return "no values".to_owned();
        }
        let number = |value: &String| value.parse().ok().filter(|number: &f64| number.is_finite());
        if let Some(mut numbers) = self.0.keys().map(number).collect::<Option<Vec<_>>>() {
            numbers.sort_by(f64::total_cmp);
            return format!("numbers from {} to {}{blank}", numbers[0], numbers[numbers.len() - 1]);
        }
        let mut values: Vec<_> = self.0.iter().collect();
        values.sort_by_key(|&(_, count)| Reverse(count));
        let commonest = values.iter().take(VALUES_SHOWN).map(|(value, count)| format!("{value:.40} ({count})"));
        format!("{} distinct, such as {}{blank}", values.len(), commonest.collect::<Vec<_>>().join(", "))
    }
}
