//! The `time` pack: the time, in any zone.

mod reading;
mod zones;

use jiff::Timestamp;
use toolcrib_sdk::{Error, Output, Result, json};

use reading::Reading;
use zones::Zone;

toolcrib_sdk::pack!(Pack);

/// Of a time or a zone, in bytes.
const LONGEST: usize = 100;

struct Pack;

impl Tools for Pack {
    fn now(args: NowArgs) -> Result<Output> {
        let now = Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default();
        Ok(shown(&Reading { instants: vec![now], note: None }, &zones::wanted(args.zones)?))
    }

    fn convert(args: ConvertArgs) -> Result<Output> {
        let from = args.from.map(|name| Zone::named(&name)).transpose()?;
        Ok(shown(&reading::read(bounded(&args.time)?, from)?, &zones::wanted(args.to)?))
    }
}

fn bounded(text: &str) -> Result<&str> {
    if text.len() > LONGEST {
        return Err(Error::invalid(format!("A time or a zone may be {LONGEST} bytes at most.")));
    }
    Ok(text.trim())
}

fn shown(Reading { instants, note }: &Reading, zones: &[Zone]) -> Output {
    let (mut lines, mut data) = (Vec::from_iter(note.clone()), Vec::new());
    for (&instant, turn) in instants.iter().zip(["The first:", "The second:"]) {
        lines.extend((instants.len() > 1).then(|| turn.to_owned()));
        lines.extend(zones.iter().map(|zone| zone.line(instant)));
        lines.push(format!("Unix time {}", instant.as_second()));
        let times: Vec<_> = zones.iter().map(|zone| json!({ "zone": zone.name, "time": zone.time(instant) })).collect();
        data.push(json!({ "unix": instant.as_second(), "times": times }));
    }
    Output::from(lines.join("\n")).with_data(&json!({ "instants": data }))
}
