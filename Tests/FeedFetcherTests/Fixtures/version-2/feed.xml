<rss version="2.0">
  <channel>
    <title>Notes</title>
    <item><guid>note-1</guid><title>With a page</title><link>page?type=text/html</link><description>Crêpes for all</description></item>
    <item><guid>note-2</guid><title>Read</title><pubDate>Tue, 05 Mar 2024 14:30:00 GMT</pubDate></item>
    <item><guid>note-3</guid><title>From the future</title><pubDate>Thu, 01 Jan 2099 00:00:00 GMT</pubDate></item>
    <item><title>&lt;![CDATA[Misread]]&gt;</title><description>&lt;![CDATA[In two fields]]&gt;</description></item>
    <item><guid>note-5</guid><title>Pruned</title><link>five</link><pubDate>Mon, 05 Mar 2001 14:30:00 GMT</pubDate></item>
    <item><title>Pruned, with no id</title><link>six</link><description>Some text</description></item>
    <item><enclosure url="pruned-with-nothing-else.mp3" type="audio/mpeg" length="12"/></item>
  </channel>
</rss>
