# French
Language: fr
Charset: utf-8
à
au
aux
avec
ce
ces
cette
d
dans
de
des
du
elle
en
est
et
il
l
la
le
les
leur
mais
ou
par
pour
qu
que
qui
se
sont
sur
un
une
