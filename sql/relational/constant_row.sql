-- One row of constants.
-- Inputs: none
-- Parameters: values
select {% for name, value in values.items() %}{{ value }} as {{ name | sql }}{{ ("" if loop.last else ", ") | sql }}{% endfor %}
