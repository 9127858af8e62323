//! Plain text: each paragraph is a block of `body`.

use super::draft::Draft;
use crate::document::Role;

pub(super) fn read(text: &str, draft: &mut Draft) {
    let Some(body) = draft.section("body") else { return };
    for line in text.split_inclusive('\n') {
        if line.trim_ascii_start().is_empty() {
            body.end_block(Role::Text, None);
        } else {
            body.write(line.as_bytes());
        }
    }
    body.end_block(Role::Text, None);
}
