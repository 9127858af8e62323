//! What only a SQLite file needs.

use poisk::store::ServerRow;

use super::fixture::Fixture;
use super::servers::Server;

#[tokio::test]
async fn at_rest_the_database_is_one_file_without_a_write_ahead_log() {
    let server = Server::sqlite();
    Fixture::new(&server).await.crawl(ServerRow::default(), &[("h:/a", "a")]).await;
    let files: Vec<_> =
        std::fs::read_dir(server.scratch.dir()).unwrap().map(|file| file.unwrap().path()).collect();
    let [file] = &files[..] else { panic!("{files:?}") };
    // The header's versions for writing and reading are 2 in WAL mode.
    assert_eq!(std::fs::read(file).unwrap()[18..20], [1, 1]);
}
