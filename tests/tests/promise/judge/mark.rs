//! The word by which a line is known wherever it turns up: `<a17>` is a line of `a.txt`.

use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Mark {
    pub file: char,
    pub number: u32,
}

impl Mark {
    /// The numbers below this are for twins: lines that stand in many places of their file.
    pub const TWINS: u32 = 3;

    pub fn is_twin(self) -> bool {
        self.number < Self::TWINS
    }

    pub fn path(self) -> String {
        format!("{}.txt", self.file)
    }

    pub fn line(self) -> String {
        format!("let the new map get all {self} done;\n")
    }

    /// Matches this mark alone, and is no mark itself, so that a command or a query that holds it shows no line.
    pub fn pattern(self) -> String {
        format!("{}{}>", self.file, self.number)
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{}", self.pattern())
    }
}

pub fn marks(text: &str) -> impl Iterator<Item = Mark> {
    text.split('<').skip(1).filter_map(|rest| {
        let mut word = rest.split_once('>')?.0.chars();
        Some(Mark { file: word.next()?, number: word.as_str().parse().ok()? })
    })
}
