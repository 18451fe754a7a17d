<rss version="2.0" xmlns:media="http://search.yahoo.com/mrss/">
  <channel>
    <title>Notes</title>
    <language>fi</language>
    <item>
      <guid>note-1</guid>
      <title>With a page</title>
      <link>page?type=text/html</link>
      <pubDate>Tue, 05 Mar 2024 14:30:00 GMT</pubDate>
      <author>Garden desk</author>
      <category>beds</category>
      <category>seeds</category>
      <enclosure url="note.mp3" type="audio/mpeg" length="12"/>
    </item>
    <item>
      <title>No id, and a date that version 1 took for March</title>
      <pubDate>5 marraskuuta 2024 10:00:00 +0200</pubDate>
    </item>
    <item>
      <media:title>On film</media:title>
      <description>No id, and a title that version 1 missed</description>
    </item>
    <item>
      <description>Only text: the baker&#146;s &lt;a href="dozen"&gt;dozen&lt;/a&gt;</description>
    </item>
  </channel>
</rss>
