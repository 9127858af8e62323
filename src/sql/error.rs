//! Why a statement fails. A database is named by its address, without the password.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{database}: can't open the database: {}", message(cause))]
    Connect { database: String, cause: sqlx::Error },
    #[error("{database}: {}", message(cause))]
    Sql { database: String, cause: sqlx::Error },
    #[error("a column can't be read: {0}")]
    Column(sqlx::Error),
    #[error("{0} is a cluster node, which has no SQL tables")]
    Node(String),
    #[error("the SQL can't be used: {0}")]
    Template(&'static str),
}

impl Error {
    /// What the database answered, if it refused a statement.
    pub fn refusal(&self) -> Option<&dyn sqlx::error::DatabaseError> {
        if let Self::Sql { cause, .. } = self { cause.as_database_error() } else { None }
    }
}

fn message(error: &sqlx::Error) -> String {
    error.as_database_error().map_or_else(|| error.to_string(), |refusal| refusal.message().to_owned())
}
