# Dutch
Language: nl
Charset: utf-8
aan
als
bij
dat
de
die
dit
een
en
er
het
in
is
maar
met
naar
of
om
ook
op
te
tot
uit
van
voor
zijn
