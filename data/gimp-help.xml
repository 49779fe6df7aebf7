<?xml version="1.0" encoding="UTF-8"?>
<gimp-help>
  <help-item id="plug-in-correlate-map" ref="correlation-map.html" title="Correlation Map"/>
  <help-item id="plug-in-correlate-find" ref="find-matches.html" title="Find Matches"/>
  <help-item id="plug-in-correlate-align" ref="align-layers.html" title="Align Layers by Content"/>
  <help-item id="plug-in-correlate-merge" ref="merge-layers.html" title="Stack and Blend Layers"/>
  <help-item id="plug-in-correlate-stitch" ref="stitch-panorama.html" title="Stitch Panorama"/>
  <help-item id="plug-in-correlate-replace" ref="replace-matches.html" title="Replace Matches"/>
  <help-item id="plug-in-correlate-graft" ref="take-from-layer.html" title="Take from Another Layer"/>
  <help-item id="plug-in-correlate-tile" ref="seamless-tile.html" title="Make Seamless Tile"/>
  <help-missing ref="scripting.html"/>
</gimp-help>
