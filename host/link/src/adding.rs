//! Adding a machine, and checking one again.

use toolcrib_policy::{Error, Refusal, Rule, quote};

use crate::binary::Binary;
use crate::deploy::Copied;
use crate::{Consent, Facts, Failure, HostKey, Link, Machine, Machines};

impl Machines {
    /// The first thing that [`Self::add`] would ask. No connection is made, and no program is run.
    pub async fn preview(&self, machine: &Machine) -> Result<Consent, Failure> {
        let link = self.link_to_new(machine.clone())?;
        Ok(link.consent_to_add(link.binary_to_copy().await?.as_ref()))
    }

    /// Asks, connects, probes, copies Toolcrib there, and only then saves the machine.
    ///
    /// A host key that the user's `known_hosts` lacks is pinned if it has the `fingerprint`, or with none given, if
    /// `approve` says yes to it as well.
    pub async fn add<Approval: Future<Output = Result<(), Error>>>(
        &self,
        machine: Machine,
        fingerprint: Option<&str>,
        approve: impl Fn(Consent) -> Approval,
    ) -> Result<Machine, Failure> {
        let mut link = self.link_to_new(machine)?;
        let binary = link.binary_to_copy().await?;
        approve(link.consent_to_add(binary.as_ref())).await?;
        if let Some(expected) = fingerprint {
            link.machine.entry.host_key = Some(link.key_with(expected).await?);
        }
        let facts = match link.probe(binary.as_ref()).await {
            Err(failure) if failure.is_unknown_key && link.machine.entry.host_key.is_none() => {
                let key = link.shown_key().await?;
                approve(link.consent_to_pin(&key)).await?;
                link.machine.entry.host_key = Some(key);
                link.probe(binary.as_ref()).await?
            }
            probed => probed?,
        };
        link.machine.entry.facts = Some(link.equip(facts, binary.as_ref(), |_| async { Ok(()) }).await?);
        self.insert(&link.machine)?;
        Ok(link.machine)
    }
}

impl Link {
    /// Probes the machine again and records what it has. If it lacks this Toolcrib, `approve` is asked for a copy.
    pub async fn check<Approval: Future<Output = Result<(), Error>>>(
        &self,
        approve: impl FnOnce(Consent) -> Approval,
    ) -> Result<Machine, Failure> {
        let binary = self.binary_to_copy().await?;
        let facts = self.equip(self.probe(binary.as_ref()).await?, binary.as_ref(), approve).await?;
        self.machines.record(&self.machine, &facts)?;
        let mut machine = self.machine.clone();
        machine.entry.facts = Some(facts);
        Ok(machine)
    }

    async fn binary_to_copy(&self) -> Result<Option<Binary>, Error> {
        if self.machine.entry.plain { Ok(None) } else { self.machines.binary().await.map(Some) }
    }

    /// Settles whether Toolcrib runs there, by copying it if the probe found no copy.
    async fn equip<Approval: Future<Output = Result<(), Error>>>(
        &self,
        facts: Facts,
        binary: Option<&Binary>,
        approve: impl FnOnce(Consent) -> Approval,
    ) -> Result<Facts, Failure> {
        let Some(binary) = binary.filter(|_| facts.runs_toolcrib.is_none()) else { return Ok(facts) };
        if facts.is_like_this_machine() {
            approve(self.consent_to_copy(binary)).await?;
            match self.copy(binary).await? {
                Copied::Runs => return self.probe(Some(binary)).await,
                Copied::Unfit(said) => tracing::warn!(machine = self.machine.id, said, "Toolcrib does not run there"),
            }
        }
        Ok(Facts { runs_toolcrib: Some(false), ..facts })
    }

    async fn key_with(&self, fingerprint: &str) -> Result<HostKey, Failure> {
        let key = self.shown_key().await?;
        if key.fingerprint() == fingerprint {
            return Ok(key);
        }
        let cause =
            format!("The host key of `{}` does not have the fingerprint {}", self.machine.id, quote(fingerprint));
        let refusal = Refusal::new(Rule::Trust, cause, "Ask its owner for that of the key which it shows.");
        Err(Failure::new(refusal, &format!("{} {}", key.kind(), key.fingerprint())))
    }

    fn consent_to_add(&self, binary: Option<&Binary>) -> Consent {
        let Machine { id, entry } = &self.machine;
        let lines = [
            entry.description().map(|text| format!("Description: {text}")),
            Some(format!("Working folder: {}", self.machine.folder())),
            Some(binary.map_or_else(|| "Plain commands only: unconfined, and each asks".to_owned(), Binary::account)),
        ];
        let copy = if binary.is_some() { ", copy Toolcrib there" } else { "" };
        Consent {
            what: format!("log in over ssh to {}{copy}, and add it as the machine `{id}`", self.machine.address()),
            detail: lines.into_iter().flatten().collect::<Vec<_>>().join("\n"),
            remedy: self.adding_by_hand(),
        }
    }

    fn consent_to_pin(&self, key: &HostKey) -> Consent {
        Consent {
            what: format!("trust a host key that is new to you for the machine `{}`", self.machine.id),
            detail: format!(
                "Machine: {}\nKey: {} {}\nOn the machine itself, `ssh-keygen -lf /etc/ssh/ssh_host_TYPE_key.pub` prints its own.",
                self.machine.address(),
                key.kind(),
                key.fingerprint()
            ),
            remedy: self.adding_by_hand(),
        }
    }

    fn adding_by_hand(&self) -> String {
        format!("The user can run `toolcrib machine add {} DESTINATION`.", self.machine.id)
    }
}
