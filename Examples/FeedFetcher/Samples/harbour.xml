<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
  <channel>
    <title>Harbour notices</title>
    <link>https://harbour.example.org/</link>
    <description>A sample RSS feed.</description>
    <item>
      <title>Spring tides this weekend</title>
      <link>https://harbour.example.org/spring-tides</link>
      <guid isPermaLink="false">notice-2</guid>
      <pubDate>Fri, 08 Mar 2024 07:00:00 GMT</pubDate>
      <category>Tides</category>
      <description><![CDATA[<p>High water will cover the <b>lower quay</b>. Move dinghies by Friday evening.</p>]]></description>
    </item>
    <item>
      <title>The north light is lit again</title>
      <link>https://harbour.example.org/north-light</link>
      <guid isPermaLink="false">notice-1</guid>
      <pubDate>Mon, 04 Mar 2024 18:30:00 GMT</pubDate>
      <description>It shows two white flashes every ten seconds, as before.</description>
    </item>
  </channel>
</rss>
