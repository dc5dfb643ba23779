//! Every skill that was found, read, and what is wrong with the rest.

use std::collections::BTreeMap;

use toolcrib_kit::text;
use toolcrib_sdk::{Error, Result};

use crate::finding::{Lead, Leads, last_name};
use crate::front::{self, Front};
use crate::home::Home;

pub(crate) struct Skill {
    pub(crate) name: String,
    pub(crate) home: Home,
    pub(crate) front: Front,
    pub(crate) body: String,
}

pub(crate) struct Broken {
    pub(crate) location: String,
    pub(crate) problem: String,
}

pub(crate) struct Catalogue {
    /// Of two with one name, the earlier has it.
    pub(crate) skills: Vec<Skill>,
    /// Their places there, by name in lower case.
    places: BTreeMap<String, Vec<usize>>,
    pub(crate) broken: Vec<Broken>,
    unsearched: Vec<String>,
}

impl Skill {
    fn read(Lead { location, home }: Lead) -> Result<Self, Broken> {
        let read = || {
            let (home, file) = home.map_err(|error| error.message)?;
            let (front, body) = front::parse(&home.text(&file).map_err(|error| error.message)?)?;
            let name = front.name.clone().unwrap_or_else(|| text::one_line(last_name(&location), front::LONGEST_NAME));
            Ok(Self { name, home, front, body })
        };
        read().map_err(|problem| Broken { location: text::one_line(&location, 200), problem })
    }
}

impl Broken {
    fn told(&self) -> String {
        format!("The skill at {} cannot be used. {}", self.location, self.problem)
    }
}

impl Catalogue {
    pub(crate) fn read() -> Self {
        let Leads { found, notes, .. } = Leads::find();
        let mut catalogue = Self { skills: Vec::new(), places: BTreeMap::new(), broken: Vec::new(), unsearched: notes };
        for lead in found {
            match Skill::read(lead) {
                // Installers put a copy in each agent's folder, which is no clash.
                Ok(new) if catalogue.named(&new.name).any(|old| (&old.front, &old.body) == (&new.front, &new.body)) => {
                }
                Ok(new) => {
                    catalogue.places.entry(new.name.to_ascii_lowercase()).or_default().push(catalogue.skills.len());
                    catalogue.skills.push(new);
                }
                Err(broken) => catalogue.broken.push(broken),
            }
        }
        catalogue
    }

    fn named<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Skill> {
        self.places.get(&name.to_ascii_lowercase()).into_iter().flatten().map(|&place| &self.skills[place])
    }

    fn has_its_name(&self, skill: &Skill) -> bool {
        self.named(&skill.name).next().is_some_and(|first| first.home == skill.home)
    }

    /// What to load it by.
    pub(crate) fn handle(&self, skill: &Skill) -> String {
        if self.has_its_name(skill) { skill.name.clone() } else { text::one_line(&skill.home.to_string(), 200) }
    }

    /// Says which others this skill keeps from their name.
    pub(crate) fn clash(&self, skill: &Skill) -> Option<String> {
        if !self.has_its_name(skill) {
            return None;
        }
        let others: Vec<_> = self.named(&skill.name).skip(1).map(|other| self.handle(other)).collect();
        (!others.is_empty()).then(|| {
            let (name, home, others) = (&skill.name, &skill.home, others.join(", "));
            format!("Several skills are named {name}. That loads the one at {home}; load another as {others}.")
        })
    }

    pub(crate) fn notes(&self) -> Vec<String> {
        let clashes = self.skills.iter().filter_map(|skill| self.clash(skill));
        self.unsearched.iter().cloned().chain(self.broken.iter().map(Broken::told)).chain(clashes).collect()
    }

    /// By its location, its name, or its folder's name. Users type `/name` and `$name` in other agents.
    pub(crate) fn find(&self, given: &str) -> Result<&Skill> {
        let name = given.trim_start_matches(['/', '$']).trim_end_matches('/');
        let by_location = || self.skills.iter().find(|skill| skill.home.to_string() == name);
        let by_folder = || self.skills.iter().find(|skill| last_name(&skill.home.to_string()) == name);
        if let Some(skill) = by_location().or_else(|| self.named(name).next()).or_else(by_folder) {
            return Ok(skill);
        }
        if let Some(broken) = self.broken.iter().find(|one| one.location == name || last_name(&one.location) == name) {
            return Err(Error::failed(broken.told()));
        }
        let name = text::one_line(name, front::LONGEST_NAME);
        let listed = self.skills.iter().filter(|skill| !skill.front.is_unlisted);
        let nearest =
            listed.map(|skill| (strsim::jaro_winkler(&name, &skill.name), skill)).max_by(|a, b| a.0.total_cmp(&b.0));
        let remedy = match nearest {
            Some((likeness, skill)) if likeness > 0.8 => format!("Did you mean {}?", skill.name),
            _ => "List the skills to see their names.".to_owned(),
        };
        Err(Error::not_found(format!("There is no skill `{name}`. {remedy}{}", text::notes(&self.unsearched))))
    }
}
