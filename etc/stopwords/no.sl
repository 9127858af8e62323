# Norwegian
Language: no
Charset: utf-8
av
at
de
den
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
å
