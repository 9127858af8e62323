//! The tree of categories, in which a path has two characters for each level.

use super::{Engine, Error};

const LEVEL_LENGTH: usize = 2;

/// A place in the tree.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Categories {
    /// From the top down to the category asked for.
    pub path: Vec<Category>,
    /// By name.
    pub children: Vec<Category>,
}

/// A row of the `categories` table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Category {
    pub path: String,
    pub name: String,
}

impl Engine {
    /// What lies above and right below `path` in the first database.
    pub fn categories(&self, path: &str) -> Result<Categories, Error> {
        let Some(database) = self.databases.first() else { return Ok(Categories::default()) };
        let starts_with = |path: &str, start: &str| {
            path.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start))
        };
        let mut place = Categories::default();
        for row in database.sql.categories().map_err(Error::from).inspect_err(Error::log)? {
            if starts_with(path, &row.path) {
                place.path.push(Category { path: row.path, name: row.name });
            } else if row.path.len() == path.len() + LEVEL_LENGTH && starts_with(&row.path, path) {
                // A linked category stands for another part of the tree.
                let path = if row.link.is_empty() { row.path } else { row.link };
                place.children.push(Category { path, name: row.name });
            }
        }
        place.path.sort_by_key(|category| category.path.len());
        place.children.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(place)
    }
}
