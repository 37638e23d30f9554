//! One session, in which the agent and the user work on several files, and the user then goes back.

use fastrand::Rng;
use serde_json::{Value, json};
use thresh_tests::{fake::Reply, harness::*};

use super::{
    file::{File, Who},
    moves,
    verdict::{self, Tally},
};

/// Each is a trial.
pub const FILES: usize = 20;

struct Trial {
    name: String,
    file: File,
    /// Beneath a buffer with unsaved changes.
    on_disk: Option<File>,
    is_open: bool,
}

struct Session {
    seed: u64,
    random: Rng,
    project: Project,
    editor: Editor,
    trials: Vec<Trial>,
    turns: Vec<u64>,
    tally: Tally,
}

pub fn run(seed: u64, corpus: &[Vec<String>]) -> Tally {
    let (mut random, project) = (Rng::with_seed(seed), Project::new(2_000_000).with("permissions.save", "deny"));
    let mut editor = project.editor();
    let trial = |number| {
        let source = random.choice(corpus).unwrap();
        let length = random.usize(40..=source.len().min(150));
        let start = random.usize(..=source.len() - length);
        let trial = Trial {
            name: format!("{number}.txt"),
            file: File::new(&source[start..start + length]),
            on_disk: None,
            is_open: random.bool(),
        };
        project.write(&trial.name, trial.file.text());
        if trial.is_open {
            editor.open(&trial.name);
        }
        trial
    };
    let trials = (0..FILES).map(trial).collect();
    let mut session = Session { seed, random, project, editor, trials, turns: Vec::new(), tally: Tally::default() };
    for _ in 0..session.random.usize(1..=3) {
        session.agent_works();
        (0..FILES).for_each(|index| session.user_works(index));
        session.interrupt();
    }
    (0..FILES).for_each(|index| session.check_review(index));
    session.go_back();
    *session.tally.counts.entry("trials").or_default() += FILES as u64;
    session.tally
}

impl Session {
    fn agent_works(&mut self) {
        // Every request that starts a turn uses up a number, so the judge counts turns by itself.
        let (turn, mut reply, mut by_command) = (self.turns.len() as u64, Reply::default(), Vec::new());
        for trial in &mut self.trials {
            let calls = self.random.usize(1..=2);
            if trial.on_disk.is_none() && self.random.u8(..4) == 0 {
                (0..calls).for_each(|_| _ = moves::agent_edits(&mut self.random, &mut trial.file, turn));
                std::fs::write(self.project.home.join(&trial.name), trial.file.text()).unwrap();
                by_command.push(trial.name.clone());
                continue;
            }
            for _ in 0..calls {
                let edits = moves::agent_edits(&mut self.random, &mut trial.file, turn);
                reply = reply.and_call("edit", json!({ "path": trial.name, "edits": edits }));
            }
        }
        let script: String = by_command.iter().map(|name| format!("cat ../home/{name} > {name}; ")).collect();
        self.project.model.push(reply.and_call("bash", json!({ "command": script + "true" })));
        self.turns.push(self.editor.prompt("go").id);
        for trial in self.trials.iter().filter(|trial| trial.is_open && by_command.contains(&trial.name)) {
            self.editor.open(&trial.name);
        }
        // An edit may be refused, as for a line that looks like a placeholder. That file is then no trial any more.
        for index in 0..FILES {
            if self.shown(index) != self.trials[index].file.text() {
                let lines = Vec::from_iter(self.shown(index).lines().map(str::to_owned));
                self.retire(index, &lines);
            }
        }
    }

    /// Starts it over under a new name.
    fn retire(&mut self, index: usize, lines: &[String]) {
        let name = format!("{}.again", self.trials[index].name);
        self.editor.request("thresh/keep", json!({ "path": self.trials[index].name }));
        self.trials[index] = Trial { name, file: File::new(lines), on_disk: None, is_open: false };
        self.project.write(&self.trials[index].name, self.trials[index].file.text());
        self.tally.count("started over");
    }

    fn user_works(&mut self, index: usize) {
        let trial = &mut self.trials[index];
        for _ in 0..self.random.usize(..=2) {
            if trial.is_open {
                trial.on_disk.get_or_insert_with(|| trial.file.clone());
            }
            for (old, new) in moves::user_edits(&mut self.random, &mut trial.file).into_iter().filter(|_| trial.is_open)
            {
                self.editor.replace_lines(
                    &trial.name,
                    old,
                    &new.iter().map(|line| format!("{line}\n")).collect::<String>(),
                );
            }
        }
        if !trial.is_open {
            self.project.write(&trial.name, trial.file.text());
        } else if self.random.bool() || self.editor.unsaved(&trial.name).is_none() {
            trial.on_disk = None;
            self.editor.save(&trial.name);
        }
    }

    fn interrupt(&mut self) {
        match self.random.u8(..8) {
            0 => _ = self.editor.try_request("thresh/prune", json!({})),
            1 => {
                for trial in self.trials.iter_mut().filter(|trial| trial.is_open) {
                    trial.on_disk = None;
                    self.editor.save(&trial.name);
                }
                self.editor.request("thresh/closeSession", json!({}));
                self.editor = self.project.resume(&self.editor.session_id);
                self.trials.iter().filter(|trial| trial.is_open).for_each(|trial| self.editor.open(&trial.name));
            }
            _ => {}
        }
    }

    /// What the user sees.
    fn shown(&self, index: usize) -> String {
        let name = &self.trials[index].name;
        self.editor.unsaved(name).map_or_else(|| self.project.read(name), str::to_owned)
    }

    fn fault(&mut self, index: usize, kind: &'static str, what: &str) {
        let (trial, now) = (&self.trials[index], self.shown(index));
        let details = format!("\n{}--- now\n{now}", trial.file.describe());
        self.tally.fault(kind, format!("seed {}, {}, open {}: {what}{details}", self.seed, trial.name, trial.is_open));
    }

    fn hunks(&mut self, index: usize) -> Vec<Value> {
        let listed = self.editor.request("thresh/pendingChanges", json!({ "path": self.trials[index].name }));
        listed["files"][0]["hunks"].as_array().cloned().unwrap_or_default()
    }

    /// Each line that only the agent can have written is marked.
    fn check_review(&mut self, index: usize) {
        let hunks = self.hunks(index);
        let marked =
            |hunk: &Value| number(&hunk["line"]) as usize..(number(&hunk["line"]) + number(&hunk["count"])) as usize;
        let (file, texts) = (&self.trials[index].file, self.trials[index].file.texts());
        let is_marked = |wanted: &str| hunks.iter().flat_map(marked).any(|line| texts[line].trim() == wanted.trim());
        let is_one_of_a_kind =
            |text: &str| file.lines.iter().filter(|other| other.text.trim() == text.trim()).count() == 1;
        let own = file.lines.iter().filter(|line| line.is_there() && matches!(line.added_by, Who::Turn(_)));
        if let Some(unmarked) =
            own.map(|line| line.text.clone()).find(|text| is_one_of_a_kind(text) && !is_marked(text))
        {
            self.fault(index, "lost mark", &unmarked);
        }
    }

    fn go_back(&mut self) {
        if self.random.u8(..5) == 0 {
            let first = self.random.usize(..self.turns.len());
            let outcome =
                self.editor.request("thresh/rewind", json!({ "turnId": self.turns[first], "revertFiles": true }));
            (0..FILES).for_each(|index| self.judge(index, first..self.turns.len(), &outcome));
            return self.restore(0..FILES, &outcome);
        }
        for index in 0..FILES {
            let (path, turn) = (self.trials[index].name.clone(), self.random.usize(..self.turns.len()));
            let (turns, outcome) = match self.random.u8(..5) {
                0 => {
                    self.take_back_hunk(index);
                    continue;
                }
                1 => (0..self.turns.len(), self.editor.try_request("thresh/takeBack", json!({ "path": path }))),
                _ => (
                    turn..turn + 1,
                    self.editor.try_request("thresh/revert", json!({ "turnId": self.turns[turn], "path": path })),
                ),
            };
            // It is refused only where the turn has left the file as it was.
            let outcome = outcome.unwrap_or(json!({ "reverted": [], "conflicts": [] }));
            self.judge(index, turns, &outcome);
            self.restore(index..index + 1, &outcome);
        }
    }

    fn judge(&mut self, index: usize, turns: std::ops::Range<usize>, outcome: &Value) {
        let trial = &self.trials[index];
        let is_undone = |who: Who| matches!(who, Who::Turn(turn) if turns.contains(&(turn as usize)));
        let conflict = outcome["conflicts"].as_array().unwrap().iter().find(|conflict| conflict["path"] == *trial.name);
        let shown = verdict::judge(&trial.file, is_undone, &self.shown(index), conflict.is_some());
        let beneath = trial
            .on_disk
            .as_ref()
            .map(|file| verdict::judge(file, is_undone, &self.project.read(&trial.name), conflict.is_some()));
        // Either of the two may be the reason for a conflict.
        let verdict = match (shown, beneath) {
            (Err("needless conflict"), Some(Ok(reason))) | (Ok(reason), Some(Err("needless conflict"))) => Ok(reason),
            (Ok(_), Some(Err(fault))) => Err(fault),
            (shown, _) => shown,
        };
        match verdict {
            Ok(kind) => self.tally.count(kind),
            Err(kind) => self.fault(index, kind, &format!("turns {turns:?}, {}", json!(conflict))),
        }
    }

    /// Exactly the marked lines give way to those that are shown as removed.
    fn take_back_hunk(&mut self, index: usize) {
        let hunks = self.hunks(index);
        let Some(hunk) = self.random.choice(hunks) else { return };
        let (mut texts, line) = (self.trials[index].file.texts(), number(&hunk["line"]) as usize);
        let removed = hunk["removed"].as_array().unwrap().iter().map(|line| text(line).to_owned());
        texts.splice(line..line + number(&hunk["count"]) as usize, removed);
        let outcome =
            self.editor.request("thresh/takeBack", json!({ "path": self.trials[index].name, "hunkId": hunk["id"] }));
        if self.shown(index).lines().eq(texts.iter().map(String::as_str)) {
            self.tally.count("hunk taken back");
        } else {
            self.fault(index, "wrong line", &format!("{hunk} {outcome}"));
        }
        self.restore(index..index + 1, &outcome);
    }

    fn restore(&mut self, indexes: std::ops::Range<usize>, outcome: &Value) {
        let is_as_before = |session: &Self, index: usize| {
            let trial = &session.trials[index];
            let on_disk = trial.on_disk.as_ref().unwrap_or(&trial.file);
            session.shown(index) == trial.file.text() && session.project.read(&trial.name) == on_disk.text()
        };
        if indexes.clone().all(|index| is_as_before(self, index)) {
            return;
        }
        let restored = self.editor.try_request("thresh/restore", json!({}));
        for index in indexes {
            match is_as_before(self, index) {
                true => self.tally.count("restored"),
                false => self.fault(index, "not restored", &format!("{outcome} {restored:?}")),
            }
        }
    }
}
