# Italian
Language: it
Charset: utf-8
a
ai
al
alla
che
come
con
da
dal
dei
del
della
delle
di
e
è
gli
i
il
in
l
la
le
lo
ma
nel
nella
o
per
si
su
un
una
uno
