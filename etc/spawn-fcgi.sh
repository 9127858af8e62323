#!/bin/sh
# Starts the search page for nginx or Apache where there is no systemd. Run it as root. It stays in
# the foreground, as runit, s6 and containers expect; SIGTERM finishes the requests in hand.

export UDM_CONF_DIR=/etc/poisk
exec spawn-fcgi -n -u www-data -g www-data -s /run/poisk.sock -M 0600 -- /usr/bin/search-cgi
