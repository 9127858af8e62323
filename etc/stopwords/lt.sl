# Lithuanian
Language: lt
Charset: utf-8
apie
ar
bei
bet
buvo
ir
iš
į
yra
kad
kaip
kas
nuo
o
per
po
su
tai
