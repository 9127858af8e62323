//! The Unix groups of a visitor.

use std::fs::read_to_string;
use std::process::Command;
use std::time::Duration;

use crate::shell::{self, Limits};

const LOOK_UP: Limits = Limits { time: Duration::from_secs(5), output: 1 << 20 };

/// Those of `/etc/group`, and of the directory service if the machine has one.
pub fn of(user: &str) -> Vec<String> {
    let mut groups = listing(user, &read_to_string("/etc/group").unwrap_or_default());
    if has_directory(&read_to_string("/etc/nsswitch.conf").unwrap_or_default()) {
        let further: Vec<_> = by_system(user).into_iter().filter(|name| !groups.contains(name)).collect();
        groups.extend(further);
    }
    groups
}

fn listing(user: &str, group_file: &str) -> Vec<String> {
    let listing = group_file.lines().filter_map(|line| {
        let (name, members) = (line.split(':').next()?, line.split(':').nth(3)?);
        members.split(',').any(|member| member == user && !member.is_empty()).then(|| name.to_owned())
    });
    listing.collect()
}

/// Whether groups also come from LDAP, Active Directory or the like. If not, no program need be run.
fn has_directory(switch_file: &str) -> bool {
    let mut lines = switch_file.lines().filter_map(|line| line.split('#').next());
    let services = lines.find_map(|line| line.trim_start().strip_prefix("group:")).unwrap_or_default();
    let is_local = |word: &str| ["files", "compat", "systemd"].contains(&word) || word.contains(['[', ']']);
    !services.split_whitespace().all(is_local)
}

/// Asks `id`, since a statically linked program can't load the system's modules.
fn by_system(user: &str) -> Vec<String> {
    // It would take a number for a user's id.
    if user.trim_start_matches([' ', '+']).bytes().all(|byte| byte.is_ascii_digit()) {
        return Vec::new();
    }
    let output = match shell::run(Command::new("/usr/bin/id").args(["-Gnz", "--", user]), &[], LOOK_UP) {
        Ok(output) => output.bytes,
        // So it also does if one of the groups has no name.
        Err(shell::Error::Failed { output, .. }) => output.bytes,
        Err(error) => {
            tracing::warn!("the groups of {user:?} are unknown: id {error}");
            Vec::new()
        }
    };
    String::from_utf8_lossy(&output).split_terminator('\0').map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_user_is_in_the_groups_that_list_the_whole_name() {
        let file = "ann:x:1:\nstaff:x:2:bob,ann\nwww:x:3:anne\nops:x:4:ann";
        assert_eq!(listing("ann", file), ["staff", "ops"]);
        assert!(listing("", file).is_empty());
    }

    #[test]
    fn the_system_is_asked_only_where_it_has_a_directory() {
        assert!(has_directory("passwd: files\ngroup:\tfiles [SUCCESS=merge] sss"));
        assert!(!has_directory("# group: ldap\ngroup: files [SUCCESS=merge] systemd # nis\nnetgroup: nis"));
    }

    #[test]
    fn only_a_name_has_groups() {
        assert!(by_system("root").contains(&"root".to_owned()));
        assert_eq!(["0", "+0", "", "--help", "no such user"].map(|user| by_system(user).len()), [0; 5]);
    }
}
