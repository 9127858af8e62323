<?php
// Shows Poisk's results inside a PHP page. search.htm needs "JSONAPI yes".

$searchPage = getenv('POISK_URL') ?: 'http://127.0.0.1:8080/';
$query = $_GET['q'] ?? $argv[1] ?? '';

$reply = @file_get_contents($searchPage . '?' . http_build_query(['format' => 'json', 'q' => $query]));
$answer = json_decode((string) $reply, true);
if (!isset($answer['results'])) {
    http_response_code(503);
    exit("<p>Search is not available.</p>\n");
}

// Every value is plain text, so each is escaped here.
function highlighted(array $parts): string
{
    $html = '';
    foreach ($parts as $part) {
        $text = htmlspecialchars($part['text']);
        $html .= $part['match'] ? "<mark>$text</mark>" : $text;
    }
    return $html;
}

echo "<p>Results: {$answer['total']}</p>\n";
foreach ($answer['results'] as $result) {
    $title = highlighted($result['title_parts']) ?: htmlspecialchars($result['url']);
    echo '<h2><a href="', htmlspecialchars($result['link']), "\">$title</a></h2>\n";
    echo '<p>', highlighted($result['excerpt_parts']), "</p>\n";
}
