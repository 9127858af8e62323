# Polish
Language: pl
Charset: utf-8
a
ale
czy
dla
do
i
jak
jest
lub
na
o
od
oraz
po
przez
się
są
ten
to
w
we
z
za
ze
że
