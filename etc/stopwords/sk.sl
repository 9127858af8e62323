# Slovak
Language: sk
Charset: utf-8
a
aby
aj
ako
ale
alebo
by
do
je
k
ku
na
o
od
po
pre
s
sa
si
so
sú
tak
to
u
v
vo
z
za
zo
že
