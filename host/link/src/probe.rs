//! What a machine has.

use serde::{Deserialize, Serialize};
use tokio::time::timeout;
use toolcrib_policy::{Confinement, Error, quote};

use crate::binary::Binary;
use crate::ssh::{PATIENCE, Sharing};
use crate::{Failure, Link, script};

const PROGRAMS: &str = "cargo cc clang cmake conda docker git go java make node npm nvcc podman python3 sbatch uv";
const MOST_LINES: usize = 200;
const MOST_GPUS: usize = 32;
const LONGEST_FACT: usize = 60;

const PROBE: &str = r#"
if ! tc_real=$(mkdir -p "$tc_folder" && cd "$tc_folder" && pwd -P); then echo unmade; exit; fi
case $(pwd -P)/ in "${tc_real%/}"/*) echo home ;; *) echo ready ;; esac
exec </dev/null 2>/dev/null
echo "system=$(uname -s)"
echo "architecture=$(uname -m)"
echo "cores=$(nproc || getconf _NPROCESSORS_ONLN || sysctl -n hw.ncpu)"
echo "kibibytes=$(sed -n 's/^MemTotal: *\([0-9]*\).*/\1/p' /proc/meminfo)"
[ -r /proc/meminfo ] || echo "bytes=$(sysctl -n hw.memsize || sysctl -n hw.physmem)"
nvidia-smi --query-gpu=name,memory.total --format=csv,noheader | sed -n 's/, / /; s/.* MiB$/gpu=&/p'
for tc_name in $tc_programs; do command -v "$tc_name" >/dev/null && echo "program=$tc_name"; done
[ -n "$tc_copy" ] && [ -x "$tc_copy/toolcrib" ] && echo present= && "$tc_copy/toolcrib" machine facts
echo end=
"#;

/// What a probe found. A machine says this of itself, so it informs and decides no grant.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Facts {
    /// Such as `linux` or `macos`.
    pub system: String,
    /// Such as `x86_64` or `aarch64`.
    pub architecture: String,
    /// The cores that a command may use.
    pub cores: Option<u32>,
    /// Its memory, in MiB.
    pub memory_mib: Option<u32>,
    /// Each GPU's name and memory.
    pub gpus: Vec<String>,
    /// Which of some common programs are on its PATH.
    pub programs: Vec<String>,
    /// Whether this Toolcrib runs there, if that was found out.
    pub runs_toolcrib: Option<bool>,
    /// How well it confines commands there.
    pub confinement: Option<Confinement>,
}

impl Facts {
    /// What `toolcrib machine facts` prints for the probe.
    pub fn of_this_program() -> String {
        format!("confinement={}", toolcrib_confine::support().level)
    }

    /// Whether a copy is worth trying.
    pub(crate) fn is_like_this_machine(&self) -> bool {
        self.system == std::env::consts::OS && self.architecture == std::env::consts::ARCH
    }

    pub(crate) fn phrases(&self) -> Vec<String> {
        let listed =
            |title: &str, items: &[String]| (!items.is_empty()).then(|| format!("{title} {}", items.join(", ")));
        let phrases = [
            Some(format!("{} {}", self.system, self.architecture)),
            self.cores.map(|cores| format!("{cores} core{}", if cores == 1 { "" } else { "s" })),
            self.memory_mib.map(|memory| format!("{:.1} GiB", f64::from(memory) / 1024.0)),
            listed("GPUs:", &self.gpus),
            listed("has", &self.programs),
            self.confinement.map(|level| format!("confinement: {level}")),
        ];
        phrases.into_iter().flatten().collect()
    }

    fn learn(&mut self, key: &str, value: &str) {
        let is_plain = |c: &char| c.is_ascii_alphanumeric() || " ._-()/".contains(*c);
        let text: String = value.chars().filter(is_plain).take(LONGEST_FACT).collect();
        let shifted = |bits: u32| value.parse::<u64>().ok().and_then(|size| u32::try_from(size >> bits).ok());
        match (key, value) {
            ("system", "Darwin") => self.system = "macos".to_owned(),
            ("system", _) => self.system = text.to_lowercase(),
            ("architecture", "arm64") => self.architecture = "aarch64".to_owned(),
            ("architecture", "amd64") => self.architecture = "x86_64".to_owned(),
            ("architecture", _) => self.architecture = text,
            ("cores", _) => self.cores = value.parse().ok(),
            ("kibibytes", _) => self.memory_mib = shifted(10),
            ("bytes", _) => self.memory_mib = shifted(20),
            ("gpu", _) if self.gpus.len() < MOST_GPUS => self.gpus.push(text),
            ("program", _) if PROGRAMS.split(' ').any(|name| name == value) => self.programs.push(text),
            ("present", _) => self.runs_toolcrib = Some(false),
            ("confinement", _) => {
                (self.runs_toolcrib, self.confinement) = (Some(true), serde_json::from_value(value.into()).ok());
            }
            _ => {}
        }
    }
}

impl Link {
    /// Logs in, makes the working folder and looks around. If `binary` has a copy there, that is run too.
    pub(crate) async fn probe(&self, binary: Option<&Binary>) -> Result<Facts, Failure> {
        let (id, folder) = (&self.machine.id, self.machine.folder());
        let place = binary.map_or_else(|| "tc_copy=\n".to_owned(), Binary::place);
        let script = format!("{place}tc_programs='{PROGRAMS}'\ntc_folder={}{PROBE}", script::path(folder));
        let (verdict, mut running) = self.start(&script, Sharing::Alone).await?;
        if verdict != "ready" {
            let cause = if verdict == "home" { "is the home folder there, or holds it" } else { "cannot be made" };
            let message = format!("The folder {} of `{id}` {cause}. Name a folder of its own.", quote(folder));
            drop(running.input);
            return Err(Failure::new(Error::invalid(message), &running.ssh.said().await));
        }
        let read = async {
            let mut facts = Facts::default();
            for _ in 0..MOST_LINES {
                match running.line().await?.split_once('=').unwrap_or_default() {
                    ("end", _) => return Some(facts),
                    (key, value) => facts.learn(key, value),
                }
            }
            None
        };
        match timeout(PATIENCE, read).await.map_err(|_| self.silent())? {
            Some(facts) => Ok(facts),
            None => {
                let error = Error::failed(format!("The machine `{id}` did not finish the probe. Try again."));
                Err(Failure::new(error, &running.ssh.said().await))
            }
        }
    }
}
