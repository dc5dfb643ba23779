//! `sec.entropy`.

use toolcrib_kit::text::escaped;
use toolcrib_media::size;
use toolcrib_sdk::{Output, Result, json};
use toolcrib_strings::entropy::{Meter, Reading, Stretch, threshold};

use crate::input::Input;
use crate::{EntropyArgs, listing};

pub fn run(args: EntropyArgs) -> Result<Output> {
    let mut input = Input::open(&args.path)?;
    let fitting = (input.size / 4096).next_power_of_two().clamp(1 << 10, 64 << 10);
    let block = args.block.unwrap_or(fitting);
    let mut meter = Meter::new(block);
    let gaps = input.stream(|piece| meter.feed(piece))?;
    let Reading { entropy, stretches, high_bytes, longest } = meter.finish();

    let threshold = threshold(block.min(input.size));
    let mut text = format!("{}, {}: {entropy:.3} bits a byte, of 8.\n", escaped(&input.path), size(input.size));
    let high = format!("{threshold:.1} or more, in blocks of {block} bytes");
    text += &match stretches {
        0 if input.size < 256 => "Too short to tell whether it is packed or encrypted.".to_owned(),
        0 => format!("No stretch is high ({high})."),
        _ => format!(
            "{:.1}% is high ({high}), as compressed or encrypted data is:\n",
            high_bytes as f64 * 100.0 / input.size as f64
        ),
    };
    let mut rows = Vec::new();
    for &Stretch { position, length, entropy } in &longest {
        text += &format!("{position:#x}-{:#x} {} {entropy:.3}\n", position + length, size(length));
        rows.push(json!({ "position": position, "length": length, "entropy": entropy }));
    }
    let note = (stretches > rows.len() as u64).then(|| format!("The longest {} of {stretches} stretches.", rows.len()));
    let data = json!({
        "path": input.path, "size": input.size, "entropy": entropy, "block": block, "threshold": threshold,
        "high_bytes": high_bytes, "total": stretches, "stretches": rows,
    });
    Ok(listing::result(&text, data, &gaps, note.as_slice()))
}
