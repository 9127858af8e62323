# Turkish
Language: tr
Charset: utf-8
ama
bir
bu
da
de
gibi
için
ile
ise
kadar
ki
mi
mı
mu
mü
o
şu
ve
veya
ya
