# Spanish
Language: es
Charset: utf-8
a
al
como
con
de
del
el
en
es
esta
este
la
las
lo
los
o
para
pero
por
que
se
su
sus
un
una
y
