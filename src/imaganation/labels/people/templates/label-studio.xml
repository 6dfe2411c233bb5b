<View>
  <Header value="$prompt"/>
  <Text name="hint" value="If a picture tells you which answer to choose, choose that answer."/>
  <Image name="image" value="$image" width="256px" maxWidth="256px" zoomControl="false"/>
  {%- if swatches %}
  <View style="display: flex">
    {%- for answer, colour in swatches.items() %}
    <View style="width: 4em"><View style="height: 3em; background: #{{ colour }}"/><Header size="6" value="{{ choices[answer] }}"/></View>
    {%- endfor %}
  </View>
  {%- endif %}
  <Choices name="answer" toName="image" choice="single-radio" required="true">
    {%- for wording in choices.values() %}
    <Choice value="{{ wording }}"{% if loop.index < 10 %} hotkey="{{ loop.index }}"{% endif %}/>
    {%- endfor %}
  </Choices>
</View>
