{%- let (failures, errors, skipped) = self.tally() -%}
<testsuite package="a2a-evidence" id="{{ id }}" name="{{ name }}" timestamp="{{ timestamp }}" hostname="localhost" tests="{{ cases.len() }}" failures="{{ failures }}" errors="{{ errors }}" skipped="{{ skipped }}" time="{{ "{:.3}"|format(seconds) }}">
  <properties>
  {%- for (label, value) in properties %}
    <property name="{{ label }}" value="{{ value }}"/>
  {%- endfor %}
  </properties>
  {%- for case in cases %}
  <testcase classname="{{ name }}" name="{{ case.name }}" time="0">
    {%- match case.result -%}
    {%- when CaseResult::Passed -%}
    {%- when CaseResult::Skipped(why) -%}
    <skipped message="{{ why }}"/>
    {%- when CaseResult::Failed { kind, message, detail } -%}
    <failure type="{{ kind }}" message="{{ message }}">{{ detail }}</failure>
    {%- when CaseResult::Incomplete(why) -%}
    <error type="incomplete" message="{{ why }}"/>
    {%- endmatch -%}
  </testcase>
  {%- endfor %}
  <system-out>{{ notes }}</system-out>
  <system-err></system-err>
</testsuite>
