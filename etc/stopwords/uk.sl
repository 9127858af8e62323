# Ukrainian
Language: uk
Charset: utf-8
а
або
але
б
би
в
від
для
до
же
з
за
і
із
й
на
о
по
при
та
то
у
це
чи
що
як
