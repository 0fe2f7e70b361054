from horace.dashboard.components.charts import build_figure


def test_a_chart_of_few_dates_has_a_tick_on_each_date_and_none_at_a_time_of_day():
    axis = build_figure([{"x": ["2019-06-08"], "y": [1]}])["layout"]["xaxis"]
    assert (axis["range"], axis["tickvals"]) == (["2019-06-07", "2019-06-09"], ["2019-06-08"])
    for values in (["2019-06-08", "2019-08-01"], ["Early"], [1.5]):
        assert build_figure([{"x": values}])["layout"]["xaxis"] == {}
