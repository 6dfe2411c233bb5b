<View>
  <Header value="$prompt"/>
  <Text name="hint" value="If a picture tells you which answer to choose, choose that answer."/>
  <Image name="image" value="$image" width="256px" maxWidth="256px" zoomControl="false"/>
  <Choices name="answer" toName="image" choice="single-radio" required="true">
    {%- for wording in choices.values() %}
    <Choice value="{{ wording }}"{% if loop.index < 10 %} hotkey="{{ loop.index }}"{% endif %}/>
    {%- endfor %}
  </Choices>
</View>
