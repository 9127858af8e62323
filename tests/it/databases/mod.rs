//! The record and HTDB: one suite, on SQLite, PostgreSQL and MariaDB.

mod crawling;
mod fixture;
mod following;
mod htdb;
#[cfg(feature = "odbc")]
mod odbc;
mod reports;
pub mod servers;
mod sharing;
mod sqlite;
mod tools;

use servers::Server;

/// Makes a test of each scenario on SQLite, and one test of them all on each server.
macro_rules! suite {
    ($($module:ident::$scenario:ident,)*) => {
        $(
            #[tokio::test]
            async fn $scenario() {
                $module::$scenario(&Server::sqlite()).await;
            }
        )*

        async fn all_scenarios(server: &Server) {
            $(
                println!("{}", stringify!($scenario));
                Box::pin($module::$scenario(server)).await;
            )*
            // PostgreSQL stops only when a lease's task has been dropped, with its connection.
            tokio::task::yield_now().await;
        }
    };
}

suite! {
    crawling::a_url_is_queued_once_and_taken_once_a_run,
    crawling::indexers_share_the_queue_and_take_over_from_a_dead_one,
    crawling::changes_come_once_each_in_the_order_of_their_commits,
    crawling::rows_stay_counted_whoever_adds_or_deletes_them,
    crawling::a_document_deleted_during_its_visit_leaves_nothing_behind,
    crawling::batches_of_any_size_and_text_are_recorded,
    crawling::limits_narrow_what_is_counted_claimed_and_deleted,
    crawling::a_clone_takes_the_place_of_its_original,
    crawling::links_are_counted_and_uncounted,
    crawling::a_new_tag_needs_no_fetch,
    crawling::clones_and_link_texts_never_cross_access_rules,
    crawling::a_known_url_stays_in_its_database,
    crawling::a_prefix_is_sampled_and_touched,
    reports::queries_are_counted_once_and_expire,
    reports::a_link_is_broken_until_it_or_its_target_is_mended,
    tools::foreign_and_newer_tables_are_left_alone,
    tools::the_index_learns_what_the_monitor_did,
    tools::a_dump_loads_into_another_kind_and_number_of_databases,
    tools::a_dump_of_mnogosearch_loads,
    tools::mnogosearchs_tables_are_copied,
    tools::a_template_reads_lists_and_rows_and_logs_queries,
    tools::a_server_table_has_only_the_operators_rows,
    htdb::columns_of_any_type_are_read,
    htdb::a_path_part_is_only_ever_a_value,
    htdb::a_failing_query_removes_nothing,
    htdb::one_query_reads_a_table_once_and_its_rows_by_their_keys,
    htdb::indexers_finish_what_a_killed_one_began,
    htdb::the_forum_sample_goes_from_its_table_to_the_search_page,
}

#[tokio::test]
#[ignore = "needs Debian's postgresql"]
async fn the_suite_passes_on_postgresql() {
    all_scenarios(&Server::postgresql()).await;
}

#[tokio::test]
#[ignore = "needs Debian's mariadb-server"]
async fn the_suite_passes_on_mariadb() {
    let server = Server::mariadb();
    all_scenarios(&server).await;
    htdb::setnames_reads_a_table_of_another_charset_than_it_declares(&server);
}
