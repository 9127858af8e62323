//! Finds a command by name in a hash table that is built at compile time, since every CGI run pays for it.

use super::{Command, TOPICS};

const SLOTS: usize = 512;
const EMPTY: [u8; 2] = [u8::MAX; 2];

/// The topic and the row of each command.
static PLACES: [[u8; 2]; SLOTS] = {
    let mut places = [EMPTY; SLOTS];
    let mut topic = 0;
    while topic < TOPICS.len() {
        let (commands, mut row) = (TOPICS[topic].1, 0);
        while row < commands.len() {
            let mut slot = first_slot(commands[row].name.as_bytes());
            while places[slot][0] != EMPTY[0] {
                slot = (slot + 1) % SLOTS;
            }
            places[slot] = [topic as u8, row as u8];
            row += 1;
        }
        topic += 1;
    }
    places
};

/// The same for every letter case of a name.
const fn first_slot(name: &[u8]) -> usize {
    let [first, .., last] = *name else { return 0 };
    (name.len() * 97 + (first | 0x20) as usize * 31 + (last | 0x20) as usize * 7) % SLOTS
}

impl Command {
    /// The command of that name, in any letter case.
    pub fn find(name: &str) -> Option<&'static Self> {
        let places = (first_slot(name.as_bytes())..).map(|slot| PLACES[slot % SLOTS]);
        let mut commands = places
            .take_while(|&place| place != EMPTY)
            .map(|[topic, row]| &TOPICS[usize::from(topic)].1[usize::from(row)]);
        commands.find(|command| command.name == name || command.name.eq_ignore_ascii_case(name))
    }
}
