# English
Language: en
Charset: utf-8
a
an
and
are
as
at
be
but
by
for
from
if
in
into
is
it
of
on
or
that
the
their
then
there
these
they
this
to
was
were
with
