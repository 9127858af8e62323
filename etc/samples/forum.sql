-- The table that forum.conf indexes. This loads into SQLite, PostgreSQL and MariaDB alike.

CREATE TABLE messages (
    id      INTEGER PRIMARY KEY,
    author  VARCHAR(64) NOT NULL,
    subject VARCHAR(255) NOT NULL,
    message TEXT NOT NULL,          -- HTML
    changed BIGINT NOT NULL,        -- Unix time
    hidden  BOOLEAN NOT NULL DEFAULT FALSE
);

INSERT INTO messages (id, author, subject, message, changed, hidden) VALUES
    (1, 'gardener', 'When to prune apple trees?', '<p>Mine haven''t been pruned for years.</p>', 1767225600, FALSE),
    (2, 'orchardist', 'Re: When to prune apple trees?', '<p>In <b>winter</b>, while they are dormant.</p>', 1767312000, FALSE),
    (3, 'spammer', 'Cheap apple shares', '<p>Buy now!</p>', 1767398400, TRUE);
