# Prometheus rules for feedd. Scrape the admin port of every process, as the job "feedd".
groups:
  - name: feedd
    rules:
      - alert: FeeddDown
        expr: up{job="feedd"} == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: A feedd process does not answer.
          action: Read its log, and restart it; it holds only caches.

      - alert: FeeddPostgresUnreachable
        expr: feedd_ready == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: A PostgreSQL server is out of reach, so pages are partial and some writes fail.
          action: Run `feedctl status` to see which, then start it or promote its standby.

      - alert: FeeddRequestsFailing
        expr: >-
          sum(rate(feedd_http_answers_total{class="5xx"}[5m]))
          / sum(rate(feedd_http_answers_total[5m])) > 0.01
        for: 5m
        labels: {severity: page}
        annotations:
          summary: Over 1% of requests fail.
          action: Run `feedctl status`; if every part is up, the `detail` of a 503 names the limit that was reached.

      - alert: FeeddDeliveryLate
        expr: max(feedd_delivery_lag_seconds) > 30
        for: 2m
        labels: {severity: page}
        annotations:
          summary: Posts reach their followers over 30 s late.
          action: Check in `feedctl status` that workers run; add some, or lower the threshold with `feedctl tune`.

      - alert: FeeddPagesSlow
        expr: >-
          histogram_quantile(0.99, sum by (le)
          (rate(feedd_http_request_duration_seconds_bucket{route="/feed"}[5m]))) > 0.25
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: One page in a hundred takes over 250 ms.
          action: Run `feedctl explain USER`; if posts come from the index, give Redis more memory, else add API processes.

      - alert: FeeddPagesPartial
        expr: sum(rate(feedd_partial_pages_total[5m])) > 0
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: Some pages keep being partial.
          action: Look for a slow PostgreSQL server, or a process that is short of CPU.

      - alert: FeeddTimelinesNotCached
        expr: sum(rate(feedd_index_reads_total[15m])) / sum(rate(feedd_feed_pages_total[15m])) > 0.5
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: Most pages are read from PostgreSQL.
          action: Check that Redis is up and not evicting; give it memory, or lower `timeline.cap` or `timeline.idle`.

      - alert: FeeddFanOutFailing
        expr: sum(increase(feedd_demoted_posts_total[15m])) > 0
        for: 0m
        labels: {severity: ticket}
        annotations:
          summary: Fan-outs have failed, and their posts are pulled instead.
          action: Read the cause in the worker's log; it is usually Redis.

      - alert: FeeddWriteSetAside
        expr: sum(increase(feedd_set_aside_total[1h])) > 0
        for: 0m
        labels: {severity: ticket}
        annotations:
          summary: PostgreSQL refuses to finish a write.
          action: Read the cause in the worker's log, and remove it; the write is then finished.

      - alert: FeeddWebhookLate
        expr: max(feedd_webhook_lag_seconds) > 60
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: The webhook is over a minute behind.
          action: Run `feedctl status`, which gives the receiver's last error; if it is only slow, raise `webhook.concurrency`.

      - alert: FeeddProviderUnreachable
        expr: sum(increase(feedd_key_fetches_total{result="failed"}[5m])) > 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: The identity provider's keys cannot be fetched, so a new key or a restart would lock users out.
          action: Run `feedctl doctor`, which gives the cause.

      - alert: FeeddFileStoreUnowned
        expr: feedd_file_store_unowned == 1
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: The bytes of deleted files and erased users stay in the store, since this database may be a copy.
          action: If it is the original, run `feedctl files claim --yes`.

      - alert: FeeddNatsUnreachable
        expr: feedd_nats_connected == 0
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: NATS is out of reach, so pushed posts are 2 s late.
          action: Start NATS, with or without its data.

      - alert: FeeddSettingsDiffer
        expr: max(feedd_settings_version) != min(feedd_settings_version)
        for: 2m
        labels: {severity: ticket}
        annotations:
          summary: The processes run with different live settings.
          action: Find the one that is behind in `feedctl status`, and check its way to the home server.
