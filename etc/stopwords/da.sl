# Danish
Language: da
Charset: utf-8
af
at
de
den
der
det
eller
en
er
et
for
fra
har
i
med
men
og
om
på
som
til
var
ved
