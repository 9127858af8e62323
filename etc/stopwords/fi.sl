# Finnish
Language: fi
Charset: utf-8
ei
että
ja
jo
joka
jos
kuin
kun
mutta
myös
ne
niin
oli
on
ovat
se
sekä
tai
tämä
vain
