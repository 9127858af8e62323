# Swedish
Language: sv
Charset: utf-8
att
av
de
den
det
eller
en
ett
från
för
har
i
med
men
och
om
på
som
till
var
vid
är
