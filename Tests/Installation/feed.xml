<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
  <channel>
    <title>Installation</title>
    <item><guid>1</guid><title>Installed and running</title></item>
  </channel>
</rss>
