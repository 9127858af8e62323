# Japanese
Language: ja
Charset: utf-8
が
で
と
に
の
は
へ
も
を
