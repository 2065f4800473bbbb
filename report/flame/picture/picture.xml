<style>
@include picture.css
</style>
<script><![CDATA[
@include zoom.js
]]></script>
