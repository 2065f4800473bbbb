dist_man_MANS = \
	man/prof-sample-annotate.1 \
	man/prof-sample-bench.1 \
	man/prof-sample-diff.1 \
	man/prof-sample-doctor.1 \
	man/prof-sample-events.1 \
	man/prof-sample-export.1 \
	man/prof-sample-flame.1 \
	man/prof-sample-fold.1 \
	man/prof-sample-merge.1 \
	man/prof-sample-report.1 \
	man/prof-sample-stat.1 \
	man/prof-sample-symbolize.1 \
	man/prof-sample-trace.1 \
	man/prof-sample.1 man/prof-sample.3 man/prof-sample.5
