<!--variables
# The template of a cluster node. Another search.cgi merges this one's results with
#   DBAddr http://this-host/cgi-bin/search.cgi/node.xml?${NODE_QUERY_STRING}
# Add this node's DBAddr, and the commands of its search.htm that decide what is found.

ResultContentType text/xml
# The asking side's LocalCharset.
BrowserCharset UTF-8
HlBeg <b>
HlEnd </b>
-->

<!--top-->
<?xml version="1.0" encoding="$(BrowserCharset)"?>
<rss version="2.0" xmlns:openSearch="http://a9.com/-/spec/opensearch/1.1/" xmlns:mnoGoSearch="urn:poisk:node">
<channel>
<openSearch:totalResults>$(total)</openSearch:totalResults>
<mnoGoSearch:WordStatList>
<!SET NAME="i" CONTENT="0"><!WHILENOT NAME="i" CONTENT="$(nwords)">
  <!COPY NAME="word" CONTENT="word$(i).word"><!COPY NAME="count" CONTENT="word$(i).count">
  <!COPY NAME="order" CONTENT="word$(i).order"><!COPY NAME="origin" CONTENT="word$(i).origin">
  <!ADD NAME="count" CONTENT="0"><!INC NAME="i">
  <mnoGoSearch:WordStatItem order="$(order)" origin="$(origin)" count="$(count)" word="$(word)"/>
<!ENDWHILE>
</mnoGoSearch:WordStatList>
<!--/top-->

<!--res-->
<item>
  <id>$(ID)</id>
  <score>$(Score)</score>
  <link>$(URL)</link>
  <title>$&(title)</title>
  <description>$&(body)</description>
  <updated>$(Last-Modified-ISO)</updated>
  <content-length>$(Content-Length)</content-length>
  <content-type>$(MediaType)</content-type>
  <cached>$(stored_href)</cached>
  <siteid>$(Site_id)</siteid>
  <persite>$(PerSite)</persite>
</item>
<!--/res-->

<!--error-->
<error>$(E)</error>
<!--/error-->

<!--bottom-->
</channel>
</rss>
<!--/bottom-->

<!--storedoc-->
<?xml version="1.0" encoding="$(BrowserCharset)"?>
<rss version="2.0">
<channel>
<item>
  <id>$(ID)</id>
  <link>$(URL)</link>
  <title>$(title)</title>
  <updated>$(Last-Modified-ISO)</updated>
  <content-length>$(Content-Length)</content-length>
  <content-type>$(MediaType)</content-type>
  <cached-content>$(CachedCopyBase64)</cached-content>
</item>
</channel>
</rss>
<!--/storedoc-->
