web: horace serve --host ${HORACE_HOST:-0.0.0.0} --port $PORT
