//! The `machine` pack: list and add the user's other machines. The host asks the user, and makes the connection.

use toolcrib_kit::json::{each, string};
use toolcrib_sdk::admin::{self, Area};
use toolcrib_sdk::{Output, Result, Value, json};

toolcrib_sdk::pack!(Pack);

struct Pack;

impl Tools for Pack {
    fn list(_: ListArgs) -> Result<Output> {
        let found: Value = admin::query(Area::Machines, "list", "{}")?.parse().unwrap_or_default();
        let lines: Vec<_> = each(&found["machines"]).map(summary).collect();
        let text = if lines.is_empty() { "The user has added no machines.".to_owned() } else { lines.join("\n") };
        Ok(Output::from(text).with_data(&found))
    }

    fn add(AddArgs { id, destination, port, description, folder, plain, confirm }: AddArgs) -> Result<Output> {
        let arguments = json!({
            "id": id, "destination": destination, "port": port, "description": description, "folder": folder, "plain": plain,
        });
        let run = if confirm { admin::change } else { admin::preview };
        let done: Value = run(Area::Machines, "add", &arguments.to_string())?.parse().unwrap_or_default();
        let text = match done["screen"].as_str() {
            Some(screen) => format!(
                "{screen}\nThis would {}. No connection was made: call again with confirm=true, and the user is asked.",
                summary(&done)
            ),
            None => format!("Added {}\nexec_run with machine={id} runs a command there.", summary(&done["machine"])),
        };
        Ok(Output::from(text).with_data(&done))
    }
}

fn summary(object: &Value) -> &str {
    string(&object["summary"])
}
