# Chinese
Language: zh
Charset: utf-8
的
了
吗
呢
吧
