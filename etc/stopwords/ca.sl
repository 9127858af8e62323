# Catalan
Language: ca
Charset: utf-8
a
al
als
amb
aquest
aquesta
com
de
del
dels
el
els
en
es
és
i
la
les
més
o
per
però
que
què
se
si
un
una
