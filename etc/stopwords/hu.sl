# Hungarian
Language: hu
Charset: utf-8
a
aki
ami
az
azt
csak
de
egy
el
és
ez
ezt
ha
hogy
is
már
meg
még
mint
vagy
van
volt
