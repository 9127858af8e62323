# Czech
Language: cs
Charset: utf-8
a
aby
ale
by
do
i
jak
jako
je
jsou
k
ke
na
nebo
o
od
po
pro
s
se
si
tak
ten
to
u
v
ve
z
za
ze
že
