//! Makes the command reference from the binary's help, with the flags that commands share given once.

use crate::support::succeeds;

const INTRODUCTION: &str = "# Commands

Generated from the binary's own help. A flag counts for more than its variable, and `dev` and `node` read only
`SHAPES_BEARER_TOKEN` and those of [Logging](#logging-flags). [Deploying](deploying.md#variables) has the other rules.
";

/// The headings under which a command's own arguments are.
const OWN: [&str; 2] = ["Arguments", "Options"];

/// An argument, a flag or a subcommand, as a help text lists it.
#[derive(Clone)]
struct Entry {
    syntax: String,
    variable: Option<String>,
    meaning: String,
}

impl Entry {
    fn read(text: &str) -> Self {
        let text = text.trim();
        let (syntax, rest) = text.split_once("  ").unwrap_or((text, ""));
        let rest = rest.split_whitespace().collect::<Vec<_>>().join(" ");
        let variable = rest.split_once("[env: ").map(|(_, after)| after.split(']').next().unwrap().to_owned());
        let meaning = variable.as_ref().map_or(rest.clone(), |name| rest.replace(&format!(" [env: {name}]"), ""));
        Self { syntax: syntax.into(), variable, meaning }
    }

    /// In some commands a shared flag lacks its variable, or takes several words.
    fn is_same_flag(&self, other: &Self) -> bool {
        self.syntax.trim_end_matches('.') == other.syntax.trim_end_matches('.') && self.meaning == other.meaning
    }
}

struct Section {
    heading: String,
    entries: Vec<Entry>,
}

struct Help {
    /// Such as `pack create`; empty for the program itself.
    command: String,
    about: String,
    usage: String,
    sections: Vec<Section>,
}

impl Help {
    fn of(command: &str) -> Self {
        // A long entry has its meaning on the next line.
        let text = succeeds(&format!("{command} -h")).replace("\n          ", "  ");
        let (about, rest) = text.split_once("\n\nUsage: ").unwrap();
        let mut parts = rest.split("\n\n");
        let usage = parts.next().unwrap().into();
        let section = |part: &str| {
            let (heading, lines) = part.split_once(":\n").unwrap_or_else(|| panic!("{command}: {part}"));
            let is_listed = |entry: &Entry| !["help", "-h, --help"].contains(&entry.syntax.as_str());
            Section { heading: heading.into(), entries: lines.lines().map(Entry::read).filter(is_listed).collect() }
        };
        Self { command: command.into(), about: about.into(), usage, sections: parts.map(section).collect() }
    }

    fn subcommands(&self) -> impl Iterator<Item = (String, &Entry)> {
        let listed = self.sections.iter().filter(|section| section.heading == "Commands");
        listed
            .flat_map(|it| &it.entries)
            .map(|entry| (format!("{} {}", self.command, entry.syntax).trim().into(), entry))
    }

    /// This help, and then those of all the commands below it.
    fn with_descendants(self) -> Vec<Self> {
        let below: Vec<Self> = self.subcommands().flat_map(|(name, _)| Self::of(&name).with_descendants()).collect();
        [self].into_iter().chain(below).collect()
    }

    fn write(&self, shared: &[Section]) -> String {
        let mut text = match self.command.split_whitespace().count() {
            0 => String::new(),
            depth => format!("\n#{} {}\n\n{}.\n", "#".repeat(depth), self.command, escape(&self.about)),
        };
        text += &format!("\n```text\n{}\n```\n", self.usage);
        let row =
            |(name, entry): (String, &Entry)| format!("| {} | {} |\n", link(&name, &name), escape(&entry.meaning));
        let subcommands: String = self.subcommands().map(row).collect();
        if !subcommands.is_empty() {
            text += &format!("\n| Command | Does |\n| --- | --- |\n{subcommands}");
        }
        let mut own = Vec::new();
        let mut links = Vec::new();
        for Section { heading, entries } in self.sections.iter().filter(|section| section.heading != "Commands") {
            if !shared.iter().any(|section| section.heading == *heading) {
                own.extend(entries.iter().cloned());
            } else if heading != "Logging" || self.command.is_empty() {
                links.push(link(heading, &format!("{heading} flags")));
            }
        }
        text += &table(&own);
        if !links.is_empty() {
            text += &format!("\nShared flags: {}.\n", links.join(", "));
        }
        text
    }
}

/// The sections that more than one command has.
fn shared_sections(helps: &[Help]) -> Vec<Section> {
    let all = || helps.iter().flat_map(|help| &help.sections);
    let mut shared: Vec<Section> = Vec::new();
    for Section { heading, .. } in all().filter(|it| it.heading != "Commands" && !OWN.contains(&it.heading.as_str())) {
        let copies: Vec<&Section> = all().filter(|section| section.heading == *heading).collect();
        if copies.len() < 2 || shared.iter().any(|section| section.heading == *heading) {
            continue;
        }
        let count_variables = |section: &&&Section| section.entries.iter().filter(|it| it.variable.is_some()).count();
        let entries = copies.iter().rev().max_by_key(count_variables).unwrap().entries.clone();
        for copy in copies {
            let is_same = copy.entries.len() == entries.len()
                && copy.entries.iter().zip(&entries).all(|(one, other)| one.is_same_flag(other));
            assert!(is_same, "commands have different flags under the heading {heading}");
        }
        shared.push(Section { heading: heading.clone(), entries });
    }
    shared
}

fn table(entries: &[Entry]) -> String {
    let has_variables = entries.iter().any(|entry| entry.variable.is_some());
    let row = |entry: &Entry| {
        let variable = entry.variable.as_ref().map_or(" |".into(), |name| format!(" `{name}` |"));
        let variable = if has_variables { variable.as_str() } else { "" };
        format!("| `{}` |{variable} {} |\n", entry.syntax, escape(&entry.meaning))
    };
    let head = match (entries.is_empty(), has_variables) {
        (true, _) => "",
        (false, true) => "\n| Argument | Variable | Meaning |\n| --- | --- | --- |\n",
        (false, false) => "\n| Argument | Meaning |\n| --- | --- |\n",
    };
    head.to_owned() + &entries.iter().map(row).collect::<String>()
}

fn link(text: &str, heading: &str) -> String {
    format!("[{text}](#{})", heading.to_lowercase().replace(' ', "-"))
}

fn escape(text: &str) -> String {
    text.replace('|', "\\|").replace('<', "&lt;")
}

pub(crate) fn page() -> String {
    let helps = Help::of("").with_descendants();
    let shared = shared_sections(&helps);
    let mut page = INTRODUCTION.to_owned();
    page.extend(helps.iter().map(|help| help.write(&shared)));
    page += "\n## Shared flags\n";
    page.extend(shared.iter().map(|section| format!("\n### {} flags\n{}", section.heading, table(&section.entries))));
    page
}
