# Portuguese
Language: pt
Charset: utf-8
a
à
ao
aos
as
com
como
da
das
de
do
dos
e
é
em
mas
na
nas
no
nos
o
os
ou
para
por
que
se
um
uma
